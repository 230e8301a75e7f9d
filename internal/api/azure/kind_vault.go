package azure

func vaultKind() kind {
	return kind{Type: "Microsoft.KeyVault/vaults", Unique: "VaultAlreadyExists"}
}
