// Package nomarmy decides what is safe to believe about a change that a coding
// agent made.
//
// [Open] a repository, then take a change as far as you need:
//
//   - [Repo.Check] freezes it into one git tree and reads it for secrets,
//     tampering and removed access checks. Nothing runs.
//   - [Repo.Verify] also runs the repository's tests in an offline sandbox, and
//     checks that they fail without the change.
//   - [Repo.Run] first has a [Worker] make the change, in a sandbox too, and
//     commits the verified tree to a branch of its own.
//
// Each gives a [verify.Report], whose verdict is accept, review, human or
// blocked. A bad change is a verdict, not an error; an error means that there
// is no verdict.
//
// The rules come from the repository's contract, .nomarmy.yml, always read from
// a side that the change cannot edit. None of the three writes to the checkout.
//
// The other methods of [Repo] build on those:
//
//   - Jobs: [Repo.Start], [Repo.Wait], [Repo.Job] and [Repo.Integrate]. Package
//     [job] has their records. [Repo.StartRun] puts several under one budget.
//   - People: [Repo.Acknowledge] records a decision, and [Repo.ReviewTrustMap]
//     settles which code guards access.
//   - Pipelines: [Repo.CheckPush], [Repo.Replay] and [Repo.Attest].
//
// To extend it, give [Options] a [verify.Check], a [trust.Judge] or a
// [sandbox.Backend], or give a [Job] your own [Worker].
package nomarmy
