package gamelift

import "testing"

func FuzzAFilterIsRefusedOrNegatedByNot(f *testing.F) {
	f.Add(`maximumSessions>=10 AND hasAvailablePlayerSessions=true`)
	f.Add(`NOT (gameSessionName = 'Matt\'s' OR gameSessionProperties.map <> "dust") AND playerSessionCount < 1e3`)
	f.Add(`((gameSessionId='\`)
	session := sessionView{Name: new("Matt's"), Maximum: 10, Properties: []gameProperty{{new("map"), new("dust")}}}
	f.Fuzz(func(t *testing.T, expression string) {
		if len(expression) > 1024 {
			return
		}
		if order, err := parseSort(expression); err == nil && order(session, session) != 0 {
			t.Error("a session is sorted apart from itself")
		}
		matches, err := parseFilter(&expression)
		if err != nil {
			return
		}
		opposite, err := parseFilter(new("NOT (" + expression + ")"))
		if err != nil || opposite(session) == matches(session) {
			t.Errorf("NOT does not negate it: %v", err)
		}
	})
}
