package gamelift

// computeUse is what a game server group is being used for.
type computeUse struct {
	// hosting groups have a game session that is not over. protected says that it has FullProtection.
	hosting, protected bool
}

// computeUses returns the use of each of a fleet's groups that has any, by the
// group's name. It changes only with the fleet's records in processes.
func (s scope) computeUses(f fleet) (map[string]computeUse, error) {
	all, err := processes.Prefixed(s.tx, s.id(f.ID)+"/")
	uses := map[string]computeUse{}
	for _, p := range all {
		if p.Session != "" {
			uses[p.Compute] = computeUse{hosting: true, protected: p.Protected}
		}
	}
	return uses, err
}
