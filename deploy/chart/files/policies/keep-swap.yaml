# The spec of a ValidatingAdmissionPolicy that keeps a swapped router swapped, with the flags that it was given.
failurePolicy: Fail
matchConstraints:
  resourceRules:
    - apiGroups: [apps]
      apiVersions: [v1]
      resources: [deployments, daemonsets]
      resourceNames: [router]
      operations: [CREATE, UPDATE]
matchConditions:
  # `swap` makes its own checks. The policy prevents accidents, and is no defence against whoever may edit the workload.
  - name: is-not-the-swap-command
    expression: "!has(request.options.fieldManager) || request.options.fieldManager != 'fission-envoy'"
variables:
  - name: record
    expression: object.spec.template.metadata.?annotations[?'fission-envoy.io/swap'].orValue('')
  - name: isSwapped
    expression: >-
      variables.record != '' &&
      object.spec.template.spec.containers.exists(c, c.name == 'router' && c.?command[?0].orValue('') == 'fission-envoy')
  # A new workload counts too, or a change from a Deployment to a DaemonSet would end the swap.
  - name: mustBeSwapped
    expression: >-
      oldObject == null ||
      oldObject.spec.template.spec.containers.exists(c, c.name == 'router' && c.?command[?0].orValue('') == 'fission-envoy')
  - name: earlierFlags
    expression: >-
      oldObject == null ? [] :
      oldObject.spec.template.metadata.?annotations[?'fission-envoy.io/swap-flags'].orValue('').split(' ')
  - name: flagsTakenBack
    expression: object.metadata.?annotations[?'fission-envoy.io/swap-flags-taken-back'].orValue('').split(' ')
  # CEL cannot parse the record's JSON, so a flag is found by the text of its key. A variable's key is its name.
  - name: keys
    expression: >-
      {'--tls-secret': '"tlsSecrets":["', '--tls-service-type': '"tlsServiceType":', '--files-config-map': '"filesConfigMap":',
      '--key-secret': '"keySecrets":["'}
  # The router's variables after the change, and before it.
  - name: envs
    expression: >-
      [object, oldObject == null ? object : oldObject].map(workload,
      workload.spec.template.spec.containers.filter(c, c.name == 'router')[?0].?env.orValue([]))
  - name: envFlags
    expression: variables.envs.map(env, env.map(one, '--env=' + one.name))
  - name: lostFlags
    expression: >-
      variables.earlierFlags.filter(flag, flag != '' && !(flag in variables.flagsTakenBack) &&
      (!variables.record.contains(variables.keys[?flag].orValue('"' + flag.replace('--env=', '') + '":')) ||
      (flag in variables.envFlags[1] && !(flag in variables.envFlags[0]))))
  - name: hidden
    expression: >-
      variables.envs.map(env, env.exists(one, one.name == 'FISSION_ENVOY_CLIENT_ADDRESS_HIDDEN' &&
      one.?value.orValue('') in ['1', 't', 'T', 'true', 'TRUE', 'True']))
validations:
  - expression: variables.isSwapped || !variables.mustBeSwapped
    reason: Forbidden
    message: >-
      This would bring back Fission's router, which serves guarded triggers to anyone.
      To keep fission-envoy, pass the manifests through `fission-envoy post-render`, as Helm's post-renderer does.
      To go back on purpose, run `fission-envoy swap --undo` first.
  - expression: variables.hidden[0] || !variables.hidden[1]
    reason: Forbidden
    message: >-
      Without FISSION_ENVOY_CLIENT_ADDRESS_HIDDEN=true, allow-from would take a node's address for the caller's.
      To take the setting back, run `fission-envoy swap` with --env FISSION_ENVOY_CLIENT_ADDRESS_HIDDEN-, which corrects the Services first.
  - expression: '!variables.isSwapped || size(variables.lostFlags) == 0'
    reason: Forbidden
    messageExpression: >-
      'This would drop flags of the swap: ' + variables.lostFlags.join(', ') + '. Give them to `fission-envoy post-render` too. ' +
      'To drop one on purpose, give `post-render` or `swap` --env NAME-, --tls-secret=, --tls-service-type=ClusterIP, --key-secret= or --files-config-map=.'
