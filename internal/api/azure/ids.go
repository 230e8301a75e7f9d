package azure

import (
	"strings"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
)

const (
	appNamespace   = "Microsoft.App"
	logsNamespace  = "Microsoft.OperationalInsights"
	groupNamespace = "Microsoft.Resources"

	groupType       = groupNamespace + "/resourceGroups"
	deploymentType  = groupNamespace + "/deployments"
	workspaceType   = logsNamespace + "/workspaces"
	environmentType = appNamespace + "/managedEnvironments"
	appType         = appNamespace + "/containerApps"
)

const subscriptionsPath = "/subscriptions"

// spelling holds the fixed words of Resource Manager's routes, by their lower case.
type spelling map[string]string

func spellingOf(routes []api.Route) spelling {
	words := spelling{}
	for _, r := range routes {
		if strings.HasPrefix(r.Path, subscriptionsPath) {
			for word := range strings.SplitSeq(r.Path, "/") {
				words[strings.ToLower(word)] = word
			}
		}
	}
	return words
}

// respell gives the fixed words of a path the case that the routes have. Names keep theirs.
func (words spelling) respell(path string) string {
	if len(path) < len(subscriptionsPath) || !strings.EqualFold(path[:len(subscriptionsPath)], subscriptionsPath) {
		return path
	}
	// Words and names take turns, but for the namespace that follows "providers".
	segments := strings.Split(path, "/")
	for i := 1; i < len(segments); i++ {
		if word, ok := words[strings.ToLower(segments[i])]; ok && (i%2 == 1 || segments[i-1] == "providers") {
			segments[i] = word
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
