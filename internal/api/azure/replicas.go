package azure

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/workload"
)

type replicaProperties struct {
	Created        time.Time          `json:"createdTime"`
	RunningState   string             `json:"runningState"`
	Details        string             `json:"runningStateDetails,omitzero"`
	Containers     []replicaContainer `json:"containers"`
	InitContainers []replicaContainer `json:"initContainers"`
}

type replicaContainer struct {
	Name         string `json:"name"`
	ID           string `json:"containerId,omitzero"`
	Ready        bool   `json:"ready"`
	Started      bool   `json:"started"`
	Restarts     int    `json:"restartCount"`
	RunningState string `json:"runningState"`
	Details      string `json:"runningStateDetails,omitzero"`
	LogStream    string `json:"logStreamEndpoint"`
	Exec         string `json:"execEndpoint"`
}

func (live liveApp) replicas(r revision) []childResource[replicaProperties] {
	var all []childResource[replicaProperties]
	for _, pod := range live.pods(r.Name) {
		p := replicaProperties{Created: pod.Created, RunningState: "NotRunning", Details: pod.Message, InitContainers: []replicaContainer{}}
		if pod.Phase == workload.PodReady {
			p.RunningState = "Running"
		}
		for _, c := range pod.Containers {
			if slices.ContainsFunc(r.Template.InitContainers, func(declared container) bool { return declared.Name == c.Name }) {
				p.InitContainers = append(p.InitContainers, describeContainer(c))
			} else {
				p.Containers = append(p.Containers, describeContainer(c))
			}
		}
		name := replicaName(r.Name, pod.ID)
		all = append(all, childResource[replicaProperties]{live.Body.ID + "/revisions/" + r.Name + "/replicas/" + name, name, appType + "/revisions/replicas", p})
	}
	return all
}

func describeContainer(c workload.ContainerStatus) replicaContainer {
	ready := c.Phase == workload.ContainerReady
	out := replicaContainer{
		Name: c.Name, ID: c.RunID, Ready: ready, Started: ready || c.Phase == workload.ContainerStarted,
		Restarts: c.Restarts, RunningState: "Waiting", Details: c.Message,
	}
	if c.Running {
		out.RunningState = "Running"
	} else if c.Phase == workload.ContainerFinished {
		out.RunningState = "Terminated"
	}
	return out
}

// withStreams gives each container the URLs of its log and of exec.
func withStreams(c echo.Context, replicas []childResource[replicaProperties]) []childResource[replicaProperties] {
	for _, replica := range replicas {
		for _, containers := range [][]replicaContainer{replica.Properties.Containers, replica.Properties.InitContainers} {
			for i := range containers {
				url := streamURL(c, replica.ID+"/containers/"+containers[i].Name)
				containers[i].LogStream, containers[i].Exec = url+"/logstream", "ws"+strings.TrimPrefix(url, "http")+"/exec"
			}
		}
	}
	return replicas
}

func (s *service) listReplicas(c echo.Context) error {
	live, r, err := s.readRevision(c)
	if err != nil {
		return err
	}
	return answerList(c, withStreams(c, live.replicas(*r)))
}

func (s *service) getReplica(c echo.Context) error {
	live, r, err := s.readRevision(c)
	if err != nil {
		return err
	}
	for _, replica := range withStreams(c, live.replicas(*r)) {
		if strings.EqualFold(replica.Name, c.Param("replica")) {
			return c.JSON(http.StatusOK, replica)
		}
	}
	return errNoReplica(c, r.Name)
}

func errNoReplica(c echo.Context, revision string) error {
	return refuse(http.StatusNotFound, "ReplicaNotFound", "The revision %s has no replica %q.", revision, c.Param("replica"))
}
