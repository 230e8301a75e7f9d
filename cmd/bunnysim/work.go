package main

import "github.com/spf13/cobra"

// workCommands are those for daily work on an app.
func workCommands() []*cobra.Command {
	return []*cobra.Command{stopWhenOutputCloses(newDev()), stopWhenOutputCloses(newCheck()), newInit(), newVolume(), newCp(), newTrust()}
}
