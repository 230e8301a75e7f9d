package azure

import "strings"

// identity is a resource's managed identity. Its IDs follow from the resource's.
type identity struct {
	Type         identityType                `json:"type"`
	PrincipalID  string                      `json:"principalId,omitzero"`
	TenantID     string                      `json:"tenantId,omitzero"`
	UserAssigned map[string]assignedIdentity `json:"userAssignedIdentities,omitempty"`
}

type assignedIdentity struct {
	PrincipalID string `json:"principalId"`
	ClientID    string `json:"clientId"`
}

type identityType string

const noIdentity identityType = "None"

// Values implements api.Enum. Clients differ on the space.
func (identityType) Values() []string {
	return []string{"None", "SystemAssigned", "UserAssigned", "SystemAssigned,UserAssigned", "SystemAssigned, UserAssigned"}
}

func (i *identity) assign(owner, tenant string) {
	i.PrincipalID, i.TenantID = "", ""
	if i.Type == "" {
		i.Type = noIdentity
	}
	if strings.HasPrefix(string(i.Type), "SystemAssigned") {
		i.PrincipalID, i.TenantID = guidOf(owner), tenant
	}
	for id := range i.UserAssigned {
		i.UserAssigned[id] = userIdentityOf(id)
	}
}

// userIdentityOf makes up the IDs of the user-assigned identity with this resource ID.
func userIdentityOf(id string) assignedIdentity {
	return assignedIdentity{guidOf(keyOf(id)), guidOf(keyOf(id) + "/client")}
}

const userIdentityType = "Microsoft.ManagedIdentity/userAssignedIdentities"

func userIdentityKind() kind {
	return kind{Type: userIdentityType, Acts: true, Write: func(w *write) error {
		ids := userIdentityOf(w.ID)
		w.Properties.remove("provisioningState")
		w.Properties.set("principalId", ids.PrincipalID)
		w.Properties.set("clientId", ids.ClientID)
		w.Properties.set("tenantId", w.tenant)
		return nil
	}}
}
