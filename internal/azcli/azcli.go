// Package azcli keeps Microsoft's az to one server. Three things do that, each without the others:
//
//   - Variables give az a folder of ours in place of ~/.azure, and the server as the source
//     of its list of clouds. It then knows no real cloud, whatever becomes of that folder.
//   - Prepare writes a login into the folder before each command, so there is no set-up that could stop halfway.
//   - A shim on PATH sends a script's plain az through `bunnysim az`.
package azcli

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/azure"
)

// Client is az as one account of one server.
type Client struct {
	// DataDir holds the folders that az is given, below "az".
	DataDir string
	// TLSAddr is the host and port of the server's TLS port. It is empty if no server runs.
	TLSAddr string
	Key     string
}

// configDir differs with the port, since az keeps the list of clouds that it first read.
func (c Client) configDir() string {
	return filepath.Join(c.DataDir, "az", fmt.Sprintf("%.8x", sha256.Sum256([]byte(c.TLSAddr+" "+c.Key))))
}

// Variables returns what leads az to the server. The settings are variables too, because those beat `az config set`.
func (c Client) Variables() []api.Variable {
	return slices.Concat(
		api.Set(c.configDir(), "AZURE_CONFIG_DIR"),
		// Without a server, az stops at an address that leads nowhere.
		api.Set("https://"+cmp.Or(c.TLSAddr, "127.0.0.1:1")+azure.CloudListPath, "ARM_CLOUD_METADATA_URL"),
		api.Set(azure.CloudName, "AZURE_CLOUD_NAME"),
		// Each of these would call a host of Microsoft's.
		api.Set("false", "AZURE_CORE_INSTANCE_DISCOVERY", "AZURE_CORE_COLLECT_TELEMETRY", "AZURE_CORE_SURVEY_MESSAGE", "AZURE_BICEP_CHECK_VERSION"),
		api.Set("off", "AZURE_CORE_ERROR_RECOMMENDATION"),
		api.Set("no", "AZURE_EXTENSION_USE_DYNAMIC_INSTALL"),
		// These would use the system's store of credentials, or remember a refusal of an earlier server.
		api.Set("false", "AZURE_CORE_ENCRYPT_TOKEN_CACHE", "AZURE_CORE_ENABLE_BROKER_ON_WINDOWS", "AZURE_CORE_USE_MSAL_HTTP_CACHE"),
	)
}

// Prepare logs az in for a command with these arguments, and returns those to run it with.
func (c Client) Prepare(args []string) ([]string, error) {
	dir := c.configDir()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make a folder for az: %w", err)
	}
	if err := errors.Join(logIn(dir, c.Key, subscriptionsIn(args)), skipVersionCheck(dir)); err != nil {
		return nil, fmt.Errorf("set up az: %w", err)
	}
	return localArgs(args), nil
}

// replaceFile leaves a file whole at every moment, for an az that runs beside this one.
func replaceFile(path string, content []byte, mode os.FileMode) error {
	if present, err := os.ReadFile(path); err == nil && bytes.Equal(present, content) {
		return nil
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Chmod(mode), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
