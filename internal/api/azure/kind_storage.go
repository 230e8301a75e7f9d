package azure

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// storageDomain ends the hosts of storage accounts. It is not Azure's, so that no client calls a stranger's account.
const storageDomain = "storage.localhost"

func storageAccountKind() kind {
	return kind{
		Type: "Microsoft.Storage/storageAccounts", Unique: "StorageAccountAlreadyTaken", Write: writeStorageAccount,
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
	endpoints := map[string]string{}
	for _, service := range []string{"blob", "dfs", "file", "queue", "table", "web"} {
		endpoints[service] = "https://" + w.Name + "." + service + "." + storageDomain + "/"
	}
	w.Properties.set("primaryEndpoints", endpoints)
	w.Properties.set("primaryLocation", w.Location)
	w.Properties.set("statusOfPrimary", "available")
	w.Properties.set("creationTime", w.SystemData.Created)
	for _, word := range []string{"blobServices", "fileServices", "queueServices", "tableServices"} {
		err = cmp.Or(err, w.addBuiltInChild(word, "default", nil))
	}
	return err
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
