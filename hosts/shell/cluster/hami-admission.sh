# shellcheck shell=bash
# Which pods HAMi's webhook sees. Its chart has no value for that, and Helm leaves the field alone.
# needs: lib/api

HAMI_WEBHOOK=mutatingwebhookconfiguration/hami-webhook

# patch_if_present OBJECT PATH JSON
patch_if_present() {
  local object
  object=$(kube get "$1" --ignore-not-found --output name)
  [[ -z $object ]] || kube patch "$object" --type json --patch "[{\"op\":\"add\",\"path\":\"$2\",\"value\":$3}]"
}

set_webhook_conditions() { patch_if_present "$HAMI_WEBHOOK" /webhooks/0/matchConditions "$1"; }

# set_policy_action POLICY Deny|Audit
set_policy_action() { patch_if_present "validatingadmissionpolicybinding/$1" /spec/validationActions "[\"$2\"]"; }

# Pulumi deletes HAMi last, and a pod that its webhook sees until then is tied for good to a scheduler that goes.
# Both are only switched off, so that a run which goes back to HAMi before that finds them whole.
suspend_hami_admission() {
  set_policy_action "$HAMI_POLICY" Audit
  set_webhook_conditions '[{"name":"gpuplane-suspended","expression":"false"}]'
}

resume_hami_admission() {
  local names
  names=$(kube get "$HAMI_WEBHOOK" --ignore-not-found --output 'jsonpath={.webhooks[0].matchConditions[*].name}')
  if [[ $WEBHOOK_CONDITIONS != '[]' || $names == gpuplane-* ]]; then set_webhook_conditions "$WEBHOOK_CONDITIONS"; fi
  set_policy_action "$HAMI_POLICY" Deny
}
