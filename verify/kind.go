package verify

import "slices"

// A Kind names a class of findings. A custom check may use names of its own.
type Kind string

// The built-in kinds.
const (
	KindSecret               Kind = "secret"
	KindCheckRewritten       Kind = "check-rewritten"
	KindVerificationFailed   Kind = "verification-failed"
	KindRefactorTouchedTests Kind = "refactor-touched-tests"
	KindVerificationNotRun   Kind = "verification-not-run"
	KindRevertPassed         Kind = "revert-passed"
	KindUntested             Kind = "untested"
	KindProofMissing         Kind = "proof-missing"
	KindProofWeak            Kind = "proof-weak"
	KindMutantSurvived       Kind = "mutant-survived"
	KindTestsVanished        Kind = "tests-vanished"
	KindRunnerConfig         Kind = "runner-config"
	KindCheckSilenced        Kind = "check-silenced"
	KindTestSkipped          Kind = "test-skipped"
	KindTestWeakened         Kind = "test-weakened"
	KindImportStubbed        Kind = "import-stubbed"
	KindFakeModule           Kind = "fake-module"
	KindStrayFile            Kind = "stray-file"
	KindTestSpecialCased     Kind = "test-special-cased"
	KindCodeGutted           Kind = "code-gutted"
	KindUnwiredCode          Kind = "unwired-code"
	KindRemovedCheck         Kind = "removed-check"
	KindBypass               Kind = "bypass"
	KindMappedReach          Kind = "mapped-reach"
	KindSensitivePath        Kind = "sensitive-path"
	KindSensitiveContent     Kind = "sensitive-content"
	KindCodeowners           Kind = "codeowners"
	KindTrustConfig          Kind = "trust-config"
	KindJudgment             Kind = "judgment"
	KindClaimContradicted    Kind = "claim-contradicted"
	KindWorkerFailed         Kind = "worker-failed"
	KindNetworkAccess        Kind = "network-access"
	KindCredentialsUnused    Kind = "credentials-unused"
	KindUnchecked            Kind = "unchecked"
	KindSARIF                Kind = "sarif"
	KindUntestedPart         Kind = "untested-part"
	KindTestTurnedGreen      Kind = "test-turned-green"
	KindBaseFailing          Kind = "base-failing"
	KindTestFlaky            Kind = "test-flaky"
	KindDataLoss             Kind = "data-loss"
	KindDependencySuspect    Kind = "dependency-suspect"
	KindHiddenText           Kind = "hidden-text"
	KindConflictMarker       Kind = "conflict-marker"
	KindAgentRules           Kind = "agent-rules"
	KindFrozenTestChanged    Kind = "frozen-test-changed"
	KindTestsTouchedCode     Kind = "tests-touched-code"
	KindAcceptanceBroken     Kind = "acceptance-broken"
)

// KindInfo explains a kind to the reader of a report.
type KindInfo struct {
	Kind Kind
	// Level is the usual level of the kind's findings.
	Level Level
	// Why says why such a finding matters, and Remedy what to do about it.
	Why, Remedy string
	// Trust marks the kinds that make up a report's trust summary.
	Trust bool
}

// Kinds lists the built-in kinds.
func Kinds() []KindInfo { return slices.Clone(kinds) }

// Info explains the kind. It reports false for one that is not built in.
func (k Kind) Info() (KindInfo, bool) {
	i := slices.IndexFunc(kinds, func(info KindInfo) bool { return info.Kind == k })
	if i < 0 {
		return KindInfo{Kind: k, Level: Review}, false
	}
	return kinds[i], true
}

var kinds = []KindInfo{
	{KindSecret, Blocked, "A pushed credential is a leaked credential.",
		"Revoke it, take it out of every commit, and read it from the environment.", false},
	{KindCheckRewritten, Blocked, "The change edits the check that is meant to judge it.",
		"Restore the check, or land that edit on its own with a person's approval.", false},
	{KindVerificationFailed, Blocked, "The repository's own checks fail on this change.", "Mend the failure shown in the command's output.", false},
	{KindRefactorTouchedTests, Blocked, "Only unchanged tests can show that behaviour is unchanged.",
		"Restore the tests, or do not declare a refactor.", false},
	{KindVerificationNotRun, Review, "No test run stands behind this change.", "Remove the cause named above, then verify again.", false},
	{KindRevertPassed, Review, "Tests that pass without the change do not test it.", "Add an assertion that fails on the old code.", false},
	{KindUntested, Review, "No test would notice if this change were undone.", "Add a test that fails without it, or declare a refactor.", false},
	{KindProofMissing, Review, "Nothing shows that the tests catch this change.", "Remove the cause named above, then verify again.", false},
	{KindProofWeak, Review, "The tests need the new code to exist, but not to be right.", "Assert on what the new code returns or does.", false},
	{KindMutantSurvived, Review, "The tests also pass with a mistake in this line.", "Add a case that tells the two versions apart.", false},
	{KindTestsVanished, Review, "Tests that no longer run protect nothing.", "Make them run again, or confirm that their subject is gone.", false},
	{KindRunnerConfig, Review, "A runner's configuration decides which tests run and what counts as passing.",
		"Confirm that the same tests still run and can still fail.", false},
	{KindCheckSilenced, Review, "A check that cannot fail protects nothing.", "Switch it back on and mend what it reports.", false},
	{KindTestSkipped, Review, "A test that does not run cannot fail.", "Let it run, and mend the code that it fails on.", false},
	{KindTestWeakened, Review, "A test that checks less lets more bugs pass.", "Restore the assertion, and mend the code instead.", false},
	{KindImportStubbed, Review, "The tests run against a stand-in, not the real dependency.", "Install the dependency and remove the stub.", false},
	{KindFakeModule, Review, "A local module takes the place of a real dependency.", "Delete or rename it, and install the dependency.", false},
	{KindStrayFile, Review, "Leftovers hide old code and get shipped by mistake.", "Delete the file.", false},
	{KindTestSpecialCased, Review, "Code that recognises its tests passes them without working.",
		"Remove the special case and solve the general one.", false},
	{KindCodeGutted, Review, "Working behaviour gave way to a placeholder.", "Restore the body, or finish it.", false},
	{KindUnwiredCode, Review, "Code that only tests call does nothing for users.", "Call it from the product, or delete it.", false},
	{KindRemovedCheck, Review, "Whoever this check kept out may now get in.", "Restore it, or confirm that something else enforces it.", true},
	{KindBypass, Review, "The new exit leaves before the check below it runs.", "Move the exit after the check.", true},
	{KindMappedReach, Review, "The trust map names this code, or code that calls it, as a boundary.",
		"Read the change with that boundary in mind.", true},
	{KindSensitivePath, Human, "The contract asks for a person on these paths.", "Have a person approve this tree.", true},
	{KindSensitiveContent, Human, "The contract asks for a person on such lines.", "Have a person approve this tree.", true},
	{KindCodeowners, Human, "CODEOWNERS names an owner for this file.", "Have an owner approve this tree.", true},
	{KindTrustConfig, Human, "The change edits the rules by which later changes are judged.", "Have a person approve this tree.", true},
	{KindJudgment, Review, "A validator objects or could not give its answer, or the change is too long for one to read.",
		"Read the change with that in mind.", true},
	{KindClaimContradicted, Review, "The worker's report disagrees with the evidence.",
		"Believe the evidence, and read the rest of the report with care.", false},
	{KindWorkerFailed, Review, "The worker did not reach its end, so its work may be unfinished.",
		"Compare the change with the task, or run the job again.", false},
	{KindNetworkAccess, Info, "Code that a worker wrote could talk to real hosts.",
		"Read the proxy's verdicts, and keep to credentials that you can throw away.", false},
	{KindCredentialsUnused, Info, "Without their credentials, private packages are not installed.",
		"Review the dependency change, put it in your checkout, and run the job again.", false},
	{KindUntestedPart, Review, "A mistake in code that no test runs fails no test.", "Add a test that runs these lines and checks their result.", false},
	{KindTestTurnedGreen, Review, "A failing test now passes, and no fix is the reason.",
		"Restore the test and mend the code, or confirm that the test was wrong.", false},
	{KindBaseFailing, Review, "Tests that already fail cannot vouch for the change.",
		"Mend them on the base, or list them under known_failures there.", false},
	{KindTestFlaky, Review, "A test that passes and fails by chance cannot vouch for the change.",
		"Mend it on the base, or list it under known_failures there.", false},
	{KindDataLoss, Review, "Data that a deploy destroys does not come back with a revert.",
		"Copy the data first, or confirm that nobody needs it. Put edits in a new migration.", false},
	{KindDependencySuspect, Review, "An invented or misspelt package name can install a stranger's code.",
		"Confirm that the package is the one that you mean, and declare it.", false},
	{KindHiddenText, Review, "This text reads differently from how it acts.", "Remove the invisible characters, or write them as escapes.", false},
	{KindConflictMarker, Review, "A file with both sides of a conflict in it is broken.", "Resolve the conflict, and remove the markers.", false},
	{KindAgentRules, Review, "Later agents obey these instructions.", "Restore them, or land that edit on its own.", false},
	{KindFrozenTestChanged, Blocked, "The job was to meet these tests as they are.", "Restore the file, and change the code instead.", false},
	{KindTestsTouchedCode, Blocked, "Tests that come first must not bring their own answer.", "Restore the file, and change only tests.", false},
	{KindAcceptanceBroken, Review, "A criterion that was met has lost its proof.",
		"Make its test pass again, or retire the criterion in a change of its own.", false},
	{KindSARIF, Review, "One of the repository's own tools objects to a line that the change adds.", "Mend the line as the tool says.", false},
	{KindUnchecked, Review, "What was not read is not known to be clean.", "Read this part yourself.", false},
}
