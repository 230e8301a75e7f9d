package azure

import (
	"cmp"
	"encoding/xml"
	"net"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// storageDomain ends the hosts of storage accounts. It is not Azure's, so that no client calls a stranger's account.
const storageDomain = "storage.localhost"

func storageAccountKind() kind {
	return kind{
		Type: "Microsoft.Storage/storageAccounts", Unique: "StorageAccountAlreadyTaken", Write: writeStorageAccount, Show: (*service).showStorageAccount,
		Consequence: "its endpoints serve no blobs, files, queues or tables",
		Actions:     map[string]storedAction{"listkeys": listStorageKeys},
	}
}

func writeStorageAccount(w *write) (err error) {
	if len(w.Name) < 3 || len(w.Name) > 24 || strings.Trim(w.Name, workload.LowerAlphanumeric) != "" {
		return refuse(http.StatusBadRequest, "AccountNameInvalid", "A storage account's name must be 3 to 24 lower-case letters and digits, not %.70q.", w.Name)
	}
	if w.SKU != nil {
		tier, _, _ := strings.Cut(w.SKU.text("name"), "_")
		w.SKU.set("tier", strings.TrimSuffix(tier, "V2"))
	}
	w.Properties.set("primaryLocation", w.Location)
	w.Properties.set("statusOfPrimary", "available")
	w.Properties.set("creationTime", w.SystemData.Created)
	for _, word := range []string{"blobServices", "fileServices", "queueServices", "tableServices"} {
		err = cmp.Or(err, w.addBuiltInChild(word, "default", nil))
	}
	return err
}

// showStorageAccount adds the endpoints, whose port may change.
func (s *service) showStorageAccount(_ *state.Tx, r *stored) error {
	_, port, _ := net.SplitHostPort(s.platform.TLSAddr)
	endpoints := map[string]string{}
	for _, service := range []string{"blob", "dfs", "file", "queue", "table", "web"} {
		endpoints[service] = "https://" + r.Name + "." + service + "." + storageDomain + ":" + port + "/"
	}
	r.Properties.set("primaryEndpoints", endpoints)
	return nil
}

// storageService answers at the endpoints of all storage accounts. azurerm 4 creates none until
// each endpoint has told its settings, which are the defaults. All else is refused.
func storageService() api.Service {
	return api.Service{
		Claims: func(r *http.Request) bool {
			host, _, _ := strings.Cut(r.Host, ":")
			return strings.HasSuffix(host, "."+storageDomain)
		},
		Account: func(*http.Request) string { return "" },
		Serve: func(w http.ResponseWriter, r *http.Request) error {
			if query := r.URL.Query(); r.Method != http.MethodGet || query.Get("restype") != "service" || query.Get("comp") != "properties" {
				return refuse(http.StatusBadRequest, "NotEmulated", "bunnysim serves no blobs, files, queues or tables of Azure Storage, and keeps no settings at their endpoints.")
			}
			return answerXML(w, http.StatusOK, struct {
				XMLName xml.Name `xml:"StorageServiceProperties"`
			}{})
		},
		WriteError: func(w http.ResponseWriter, _ *http.Request, e *api.Error) {
			_ = answerXML(w, e.Status, struct { // this fails only when the caller has left
				XMLName       xml.Name `xml:"Error"`
				Code, Message string
			}{Code: e.Code, Message: e.Detail})
		},
	}
}

func answerXML(w http.ResponseWriter, status int, body any) error {
	w.Header().Set("Content-Type", "application/xml")
	w.WriteHeader(status)
	return xml.NewEncoder(w).Encode(body)
}

func listStorageKeys(c echo.Context, r stored) error {
	type key struct {
		Name        string `json:"keyName"`
		Value       string `json:"value"`
		Permissions string `json:"permissions"`
	}
	return c.JSON(http.StatusOK, struct {
		Keys []key `json:"keys"`
	}{[]key{{"key1", r.madeUpKey("1"), "FULL"}, {"key2", r.madeUpKey("2"), "FULL"}}})
}
