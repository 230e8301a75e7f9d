package terraform_test

import "testing"

// The tests of packages scripts, shield, dns and database send the same requests without the real tools.
func TestWhatIsOnlyStoredAppliesChangesAndDestroys(t *testing.T) {
	s := onSim(t)
	c := newTofu(s, "stored")
	c.applyFirst()
	c.applySecond()
	c.destroyAll()
	s.WaitLog("never runs")
	s.WaitLog("stops no visitor")
	s.wantSecret("made-up-token")
}
