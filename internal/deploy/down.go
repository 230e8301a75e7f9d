package deploy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/azure"
	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/api/gamelift"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// downTimeout is well over the longest grace period that an app can ask for.
const downTimeout = 10 * time.Minute

// Down deletes an app with its volumes or, with keep, only stops it. It returns when the pods are gone.
func (d Deployer) Down(ctx context.Context, app control.App, keep bool) error {
	if app.Kind != mc.Kind {
		return fmt.Errorf("down deletes only Magic Containers apps, and %s belongs to the %s API: delete it %s", app.Name, app.Kind, howToDelete(app))
	}
	if keep {
		return d.undeploy(ctx, app)
	}
	d.Progress.Step("Deleting %s", app.Name)
	if err := d.Sim.DeleteApp(ctx, app.ID); err != nil {
		return err
	}
	if _, err := d.Sim.Wait(ctx, app.ID, control.Gone, downTimeout); err != nil {
		return err
	}
	d.Progress.Done("%s is gone", app.Name)
	return nil
}

func (d Deployer) undeploy(ctx context.Context, app control.App) error {
	d.Progress.Step("Stopping %s", app.Name)
	if err := d.Sim.Undeploy(ctx, app.ID); err != nil {
		return err
	}
	watch, err := d.Sim.Watch(ctx, app.ID)
	if err != nil {
		return err
	}
	defer watch.Close()
	if err := untilStopped(watch); err != nil {
		return err
	}
	d.Progress.Done("%s is stopped, and its volumes are kept", app.Name)
	return nil
}

// untilStopped goes by the pods: an app is inactive as soon as they are told to stop.
func untilStopped(watch *client.Stream[control.List[control.App]]) error {
	for {
		switch state, err := watch.Next(); {
		case err != nil:
			return err
		case len(state.Items) == 0 || state.Items[0].Phase != workload.Inactive:
			return errors.New("the app was deleted or deployed again meanwhile")
		case len(state.Items[0].Status.Pods) == 0:
			return nil
		}
	}
}

func howToDelete(app control.App) string {
	const tools = "with the tool that made it, such as `terraform destroy`"
	switch app.Kind {
	case gamelift.Kind:
		return tools + ", or with the API's DeleteContainerFleet"
	case azure.Kind:
		return tools + ", or with a DELETE of its resource ID"
	}
	return tools
}
