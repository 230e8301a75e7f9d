package azure

import (
	"slices"
	"strings"
	"sync"
)

func builtIn(guid, name string, permissions ...permission) role {
	return role{GUID: guid, Name: name, Type: "BuiltInRole", Scopes: []string{"/"}, Permissions: append([]permission{}, permissions...)}
}

func findBuiltInRole(guid string) (role, bool) {
	i := slices.IndexFunc(builtInRoles(), func(r role) bool { return strings.EqualFold(r.GUID, guid) })
	if i < 0 {
		return role{}, false
	}
	return builtInRoles()[i], true
}

// builtInRoles are those of Azure's that apps are commonly given. Of their permissions,
// they have the ones that matter here: on a vault's secrets, and on a registry's images.
var builtInRoles = sync.OnceValue(func() []role {
	const (
		registry   = registryType + "/"
		repository = registry + "repositories/"
		secrets    = "Microsoft.KeyVault/vaults/secrets/"
	)
	actions := func(all ...string) permission { return permission{Actions: all} }
	data := func(all ...string) permission { return permission{DataActions: all} }
	readSecrets := data(secrets+"getSecret/action", secrets+"readMetadata/action")
	return []role{
		builtIn("8e3af657-a8ff-443c-a75c-2fe8c4bcb635", "Owner", actions("*")),
		builtIn("b24988ac-6180-42a0-ab88-20f7382dd24c", "Contributor",
			permission{Actions: []string{"*"}, NotActions: []string{authorizationNamespace + "/*/Delete", authorizationNamespace + "/*/Write"}}),
		builtIn("acdd72a7-3385-48ef-bd42-f606fba81ae7", "Reader", actions("*/read")),
		builtIn("18d7d88d-d35e-4fb5-a5c3-7773c20a72d9", "User Access Administrator", actions("*/read")),
		builtIn("f58310d9-a9f6-439a-9e8d-f62e7b41a168", "Role Based Access Control Administrator", actions("*/read")),

		builtIn("7f951dda-4ed3-4680-a7ca-43fe172d538d", "AcrPull", actions(registry+"pull/read")),
		builtIn("8311e382-0749-4cb8-b61a-304f252e45ec", "AcrPush", actions(registry+"pull/read", registry+"push/write")),
		builtIn("b93aa761-3e63-49ed-ac28-beffa264f7ac", "Container Registry Repository Reader", data(repository+"*/read")),
		builtIn("2a1e307c-b015-4ebd-883e-5b7698a07328", "Container Registry Repository Writer", data(repository+"*/read", repository+"*/write")),
		builtIn("2efddaa5-3f1f-4df3-97df-af3f13818f4c", "Container Registry Repository Contributor", data(repository+"*")),

		builtIn("00482a5a-887f-4fb3-b363-3b7fe8e74483", "Key Vault Administrator", data("Microsoft.KeyVault/vaults/*")),
		builtIn("db79e9a7-68ee-4b58-9aeb-b90e7c24fcba", "Key Vault Certificate User", readSecrets),
		builtIn("21090545-7ca7-4776-b22c-e363652d74d2", "Key Vault Reader", data("Microsoft.KeyVault/vaults/*/read", secrets+"readMetadata/action")),
		builtIn("b86a8fe4-44ce-4948-aee5-eccb2c155cd7", "Key Vault Secrets Officer", data(secrets+"*")),
		builtIn("4633458b-17de-408a-b874-0445c86b69e6", "Key Vault Secrets User", readSecrets),

		builtIn("c2f4ef07-c644-48eb-af81-4b1b4947fb11", "AcrDelete"),
		builtIn("5ae67dd6-50cb-40e7-96ff-dc2bfa4b606b", "App Configuration Data Owner"),
		builtIn("516239f1-63e1-4d78-a4de-a74fb236a071", "App Configuration Data Reader"),
		builtIn("64702f94-c441-49e6-a78b-ef80e0188fee", "Azure AI Developer"),
		builtIn("f526a384-b230-433a-b45c-95f59c4a2dec", "Azure Event Hubs Data Owner"),
		builtIn("a638d3c7-ab3a-418d-83e6-5f17a39d4fde", "Azure Event Hubs Data Receiver"),
		builtIn("2b629674-e913-4c01-ae53-ef4638d8f975", "Azure Event Hubs Data Sender"),
		builtIn("090c5cfd-751d-490a-894a-3ce6f1109419", "Azure Service Bus Data Owner"),
		builtIn("4f6d3b9b-027b-4f4c-9142-0e5a2a2247e0", "Azure Service Bus Data Receiver"),
		builtIn("69a216fc-b8fb-44d8-bc22-1f3c2cd27a39", "Azure Service Bus Data Sender"),
		builtIn("25fbc0a9-bd7c-42a3-aa1a-3b75d497ee68", "Cognitive Services Contributor"),
		builtIn("a001fd3d-188f-4b5d-821b-7da978bf7442", "Cognitive Services OpenAI Contributor"),
		builtIn("5e0bd9bd-7b93-4f28-af87-19fc36ad61bd", "Cognitive Services OpenAI User"),
		builtIn("a97b65f3-24c7-4388-baec-2e87135dc908", "Cognitive Services User"),
		builtIn("358470bc-b998-42bd-ab17-a7e34c199c0f", "Container Apps Contributor"),
		builtIn("fbdf93bf-df7d-467e-a4d2-9458aa1360c8", "Cosmos DB Account Reader Role"),
		builtIn("230815da-be43-4aae-9cb4-875f7bd000aa", "Cosmos DB Operator"),
		builtIn("befefa01-2a29-4197-83a8-272ff33ce314", "DNS Zone Contributor"),
		builtIn("5bd9cd88-fe45-4216-938b-f97437e15450", "DocumentDB Account Contributor"),
		builtIn("d5a91429-5739-47e2-a06b-3470a27159e7", "EventGrid Data Sender"),
		builtIn("a4417e6f-fecd-4de8-b567-7b0420556985", "Key Vault Certificates Officer"),
		builtIn("f25e0fa2-a7c8-4377-a976-54943a77a395", "Key Vault Contributor"),
		builtIn("14b46e9e-c2b7-41b4-b07b-48a6ebf60603", "Key Vault Crypto Officer"),
		builtIn("e147488a-f6f5-4113-8e2d-b22465e65bf6", "Key Vault Crypto Service Encryption User"),
		builtIn("12338af0-0e69-4776-bea7-57ae8d297424", "Key Vault Crypto User"),
		builtIn("92aaf0da-9dab-42b6-94a3-d43ce8d16293", "Log Analytics Contributor"),
		builtIn("73c42c96-874c-492b-b04d-ab87d138a893", "Log Analytics Reader"),
		builtIn("e40ec5ca-96e0-45a2-b4ff-59039f2c2b59", "Managed Identity Contributor"),
		builtIn("f1a07417-d97a-45cb-824c-7a7467783830", "Managed Identity Operator"),
		builtIn("749f88d5-cbae-40b8-bcfc-e573ddc772fa", "Monitoring Contributor"),
		builtIn("3913510d-42f4-4e42-8a64-420c390055eb", "Monitoring Metrics Publisher"),
		builtIn("43d0d8ad-25c7-4714-9337-8ba259a9fe05", "Monitoring Reader"),
		builtIn("4d97b98b-1d4f-4787-a291-c67834d212e7", "Network Contributor"),
		builtIn("b12aa53e-6015-4669-85d0-8515ebb3ae7f", "Private DNS Zone Contributor"),
		builtIn("e0f68234-74aa-48ed-b826-c38b57376e17", "Redis Cache Contributor"),
		builtIn("8ebe5a00-799e-43f5-93ac-243d3dce84a7", "Search Index Data Contributor"),
		builtIn("1407120a-92aa-4202-b7e9-c0e197c71c8f", "Search Index Data Reader"),
		builtIn("7ca78c08-252a-4471-8644-bb5ff32d4ba0", "Search Service Contributor"),
		builtIn("9b7fa17d-e63e-47b0-bb0a-15c516ac86ec", "SQL DB Contributor"),
		builtIn("17d1049b-9a84-46fb-8f53-869881c3d3ab", "Storage Account Contributor"),
		builtIn("81a9662b-bebf-436f-a333-f67b29880f12", "Storage Account Key Operator Service Role"),
		builtIn("ba92f5b4-2d11-453d-a403-e96b0029c9fe", "Storage Blob Data Contributor"),
		builtIn("b7e6dc6d-f1e8-4753-8033-0f276bb0955b", "Storage Blob Data Owner"),
		builtIn("2a2b9908-6ea1-4ae2-8e65-a410df84e7d1", "Storage Blob Data Reader"),
		builtIn("db58b8e5-c6ad-4a2a-8342-4190687cbf4a", "Storage Blob Delegator"),
		builtIn("69566ab7-960f-475b-8e7c-b3118f30c6bd", "Storage File Data Privileged Contributor"),
		builtIn("0c867c2a-1d8c-454a-a3db-ab2ea1bdc8bb", "Storage File Data SMB Share Contributor"),
		builtIn("aba4ae5f-2193-4029-9191-0cb91df5e314", "Storage File Data SMB Share Reader"),
		builtIn("974c5e8b-45b9-4653-ba55-5f855dd0fb88", "Storage Queue Data Contributor"),
		builtIn("8a0f0c08-91a1-4084-bc3d-661d67233fed", "Storage Queue Data Message Processor"),
		builtIn("c6a89b2d-59bc-44d0-9896-0f6e12d7b80a", "Storage Queue Data Message Sender"),
		builtIn("19e7f393-937e-4f77-808e-94535e297925", "Storage Queue Data Reader"),
		builtIn("0a9a7e1f-b9d0-4cc4-a60d-0319b160aaa3", "Storage Table Data Contributor"),
		builtIn("76199698-9eea-4c19-bc75-cec21354c6b6", "Storage Table Data Reader"),
	}
})
