// Package azuresdk drives managed identities and Key Vault with Azure's own SDK for Go, from a
// pod and from this machine. It is a module of its own, to keep the SDK out of bunnysim's.
package azuresdk
