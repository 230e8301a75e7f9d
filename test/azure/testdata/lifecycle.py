"""Takes an app through its life with the Azure SDK, at the server that the ARM_* variables name."""

import os
import time

from azure.core.exceptions import HttpResponseError
from azure.identity import ClientSecretCredential
from azure.mgmt.appcontainers import ContainerAppsAPIClient, models
from azure.mgmt.resource.resources import ResourceManagementClient

host = os.environ["ARM_METADATA_HOSTNAME"]
assert host.startswith("127.0.0.1:"), host
url = "https://" + host
credential = ClientSecretCredential(
    os.environ["ARM_TENANT_ID"], os.environ["ARM_CLIENT_ID"], os.environ["ARM_CLIENT_SECRET"],
    # The option has had two names. Without it, the login asks Microsoft about the authority.
    authority=url, instance_discovery=False, disable_instance_discovery=True)
options = dict(credential=credential, subscription_id=os.environ["ARM_SUBSCRIPTION_ID"],
               base_url=url, credential_scopes=[url + "/.default"])
groups = ResourceManagementClient(**options).resource_groups
client = ContainerAppsAPIClient(**options)
apps = client.container_apps

groups.create_or_update("rg", {"location": "westeurope"})
environment = client.managed_environments.begin_create_or_update(
    "rg", "env", models.ManagedEnvironment(location="westeurope")).result()


def deploy(suffix, image, port=8080):
    return apps.begin_create_or_update("rg", "web", models.ContainerApp(
        location="westeurope",
        environment_id=environment.id,
        configuration=models.Configuration(
            ingress=models.Ingress(external=True, target_port=port),
            secrets=[models.Secret(name="db", value="hush")]),
        template=models.Template(revision_suffix=suffix, containers=[models.Container(name="web", image=image)]),
    )).result()


app = deploy("v1", "example/web:1")
print("created", app.provisioning_state, app.latest_revision_name)
app = deploy("v2", "example/web:2")
print("updated", app.provisioning_state, app.latest_revision_name)
while client.container_apps_revisions.get_revision("rg", "web", "web--v1").active:
    time.sleep(0.1)
apps.begin_update("rg", "web", models.ContainerApp(location="westeurope", tags={"team": "a"})).wait()
app = apps.get("rg", "web")
print("patched", app.provisioning_state, app.tags)
for secret in apps.list_secrets("rg", "web").value:
    print("secret", secret.name, secret.value)
for revision in client.container_apps_revisions.list_revisions("rg", "web"):
    print("revision", revision.name, revision.active)

for outcome, arguments in ("failed", ("v3", "example/missing:1")), ("refused", ("v4", "example/web:1", 70000)):
    try:
        deploy(*arguments)
    except HttpResponseError as error:
        print(outcome, error.error.code)

apps.begin_delete("rg", "web").result()
print("deleted", len(list(apps.list_by_resource_group("rg"))))
client.managed_environments.begin_delete("rg", "env").result()
groups.begin_delete("rg").result()
