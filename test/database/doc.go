// Package database drives Bunny Database with libSQL's own Go client: from this
// machine, under `bunnysim run`, from a pod, and across kills. It is a module of
// its own, to keep the client out of bunnysim's.
package database
