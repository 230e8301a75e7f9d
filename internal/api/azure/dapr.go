package azure

import "encoding/json"

// daprWarning is a member of our own in configuration.dapr. Azure's clients have no way to show a warning, but az prints the app.
const daprWarning = "bunnysimWarning"

func (c configuration) hasDapr() bool {
	var dapr struct{ Enabled bool }
	return json.Unmarshal(c.Dapr, &dapr) == nil && dapr.Enabled
}

// daprAsRead is configuration.dapr, with a warning exactly if it is enabled. A client may have sent the warning back.
func (c configuration) daprAsRead() opaque {
	var members map[string]opaque
	if json.Unmarshal(c.Dapr, &members) != nil || members == nil {
		return c.Dapr
	}
	if delete(members, daprWarning); c.hasDapr() {
		members[daprWarning] = opaque(`"Dapr is only stored: no sidecar runs, and nothing answers on the ports 3500 and 50001."`)
	}
	text, _ := json.Marshal(members) // what was parsed from JSON can be encoded
	return text
}
