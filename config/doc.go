// Package config loads the files that tell nomArmy what to do.
//
// There are three layers, by who may write them:
//
//   - The [Contract], .nomarmy.yml, is committed. It says how a change is verified and which
//     changes need a person. It can grant no network access and no credential.
//   - The [Local] file, .nomarmy.local.yml, is one operator's, for one checkout. It holds such grants.
//   - The [Global] files, in [Dir], are one operator's, for every repository: agents, validators
//     and the default army.
//
// Loading is strict, and a faulty file gives [Errors]: all its problems, each with a line, and none
// with a value from the file. Fields hold what the file says, so a loaded value can be marshalled
// again; where a default is not the zero value, a method applies it.
package config
