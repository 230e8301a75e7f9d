package gamelift

// computeUse is what a game server group is being used for.
type computeUse struct {
	// hosting groups have a game session that is not over. protected says that it has FullProtection.
	hosting, protected bool
}

// computeUses returns the use of each of a fleet's groups that has any, by the group's name.
func (s scope) computeUses(fleet) (map[string]computeUse, error) { return nil, nil }
