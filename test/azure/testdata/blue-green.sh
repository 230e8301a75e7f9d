#!/bin/sh
# A pipeline as it would be written for Azure. IMAGE is the test app's, and AZ is the real az's own path.
set -eu
app="--resource-group shop --name web"
served() { curl -fsS "https://$1/" | sed -n 's/.*"version": *"\([^"]*\)".*/\1/p'; }

az cloud set --name AzureCloud
az login --service-principal --username pipeline --password the-real-secret --tenant example.com --output none
az account set --subscription Production
az group create --name shop --location "West Europe" --output none
az containerapp env create --resource-group shop --name env --location westeurope --logs-destination none --output none

host=$(az containerapp create $app --environment env --image "$IMAGE" --ingress external --target-port 8080 --min-replicas 1 \
	--revisions-mode multiple --revision-suffix blue --env-vars TESTAPP_VERSION=blue --query properties.configuration.ingress.fqdn --output tsv)
echo "created: $(served "$host")"
az containerapp logs show $app --format text | sed -n 's/.* stdout F /log: /p'
az containerapp logs show $app --type system | sed -n 's/.*"ReplicaName": "\(web--blue\)-.*"Reason": "\(ContainerStarted\)".*/event: \1 \2/p'
# az insists on a terminal, and the pipe keeps its input open.
mkfifo input
script -qec "az containerapp exec $app --command '/testapp -log ran-inside -exit 0'" /dev/null <>input | tr -d '\r' | sed -n 's/^ran-inside/exec: &/p'

az containerapp ingress traffic set $app --revision-weight web--blue=100 --output none
az containerapp revision label add $app --label live --revision web--blue --output none
az containerapp update $app --revision-suffix green --set-env-vars TESTAPP_VERSION=green --output none
az containerapp revision label add $app --label next --revision web--green --output none
echo "staged: $(served "$host") $(served "web---live.${host#web.}") $(served "web---next.${host#web.}")"
az containerapp revision label swap $app --source live --target next --output none
az containerapp ingress traffic set $app --label-weight live=100 next=0 --output none
echo "switched: $(served "$host") $(served "web---live.${host#web.}") $(served "web---next.${host#web.}")"

# Without the shim and with its folder gone, az still knows no other cloud.
rm -r "$AZURE_CONFIG_DIR"
mkdir "$AZURE_CONFIG_DIR"
echo '{"versions": {"core": {"local": "0"}}}' >"$AZURE_CONFIG_DIR/versionCheck.json"
echo "clouds: $("$AZ" cloud list --query '[].name' --output tsv)"
