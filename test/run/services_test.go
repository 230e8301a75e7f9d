package run_test

import (
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestStorageDatabaseAndTheRegistryAnswerAtTheirProductionNames(t *testing.T) {
	servertest.Binary(t) // The build may need the network.
	testkit.Isolated(t, func() {
		need(t, "node")
		bunnysim(t, nil, "run", "--", "node", "services.mjs").want(0, "a file", "42", "401")
	})
}
