package azure

import (
	"strings"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"
)

const (
	appNamespace   = "Microsoft.App"
	logsNamespace  = "Microsoft.OperationalInsights"
	groupNamespace = "Microsoft.Resources"

	groupType       = groupNamespace + "/resourceGroups"
	workspaceType   = logsNamespace + "/workspaces"
	environmentType = appNamespace + "/managedEnvironments"
	appType         = appNamespace + "/containerApps"
)

// canonicalPath gives the fixed words of a path the case that the routes have. Names keep theirs.
func canonicalPath(path string) string {
	const root = "/subscriptions"
	if len(path) < len(root) || !strings.EqualFold(path[:len(root)], root) {
		return path
	}
	words := []string{
		"subscriptions", "resourceGroups", "resources", "providers", appNamespace, logsNamespace, "locations",
		"containerappOperationStatuses", "containerappOperationResults", "workspaces", "deletedWorkspaces", "sharedKeys",
		"managedEnvironments", "storages", "containerApps", "listSecrets", "start", "stop",
		"revisions", "activate", "deactivate", "restart", "replicas",
	}
	// Words and names take turns, but for the namespace that follows "providers".
	segments := strings.Split(path, "/")
	for i := 1; i < len(segments); i++ {
		for _, word := range words {
			if (i%2 == 1 || segments[i-1] == "providers") && strings.EqualFold(word, segments[i]) {
				segments[i] = word
			}
		}
	}
	return strings.Join(segments, "/")
}

func subscriptionID(c echo.Context) string { return "/subscriptions/" + c.Param("subscription") }

func groupID(c echo.Context) string { return subscriptionID(c) + "/resourceGroups/" + c.Param("group") }

// resourceID names the resource of this type in the request's path.
func resourceID(c echo.Context, kind string) string {
	return groupID(c) + "/providers/" + kind + "/" + c.Param("name")
}

// keyOf is what a resource is stored under: IDs that differ in case name the same one.
func keyOf(id string) string { return strings.ToLower(id) }

// guidOf makes up a GUID that is always the same for one name.
func guidOf(name string) string { return uuid.NewSHA1(uuid.NameSpaceURL, []byte(name)).String() }
