#!/bin/sh
# An app that pulls its image and reads a secret through an identity, and then what bunnysim leaves out.
set -eu
group="--resource-group shop"

az provider register --namespace Microsoft.App --wait
echo "provider: $(az provider show --namespace Microsoft.App --query registrationState --output tsv)"
az group create --name shop --location westeurope --output none
az containerapp env create $group --name env --location westeurope --logs-destination none --output none
az acr create $group --name images --sku Basic --output none
identity=$(az identity create $group --name puller --query id --output tsv)
client=$(az identity show --ids "$identity" --query clientId --output tsv)

vault=$(az keyvault create $group --name keys --query id --output tsv)
az role assignment create --role "Key Vault Secrets Officer" --assignee "$(az ad signed-in-user show --query id --output tsv)" --scope "$vault" --output none
az role assignment create --role "Key Vault Secrets User" --assignee "$client" --scope "$vault" --output none
secret=$(az keyvault secret set --vault-name keys --name db --value hunter2 --query id --output tsv)

# az assigns AcrPull by itself.
state=$(az containerapp create $group --name web --environment env --image images.azurecr.io/web:1 --user-assigned "$identity" \
	--registry-server images.azurecr.io --registry-identity "$identity" --secrets "db=keyvaultref:$secret,identityref:$identity" \
	--query properties.provisioningState --output tsv)
echo "app: $state"
echo "secret: $(az containerapp secret show $group --name web --secret-name db --query value --output tsv)"
echo "resources:" $(az resource list $group --query 'sort([].name)' --output tsv)

echo '{"$schema": "deploymentTemplate.json", "contentVersion": "1.0.0.0", "resources": []}' >template.json
az deployment group create $group --template-file template.json 2>&1 | grep -o "does not emulate ARM deployments" | uniq
az containerapp job create $group --name nightly --environment env --image job:1 --trigger-type Manual \
	--replica-timeout 60 --replica-retry-limit 1 --replica-completion-count 1 --parallelism 1 2>&1 | grep -o "does not emulate Container Apps jobs" | uniq
az containerapp dapr enable $group --name web --query bunnysimWarning --output tsv | grep -o "Dapr is only stored"
