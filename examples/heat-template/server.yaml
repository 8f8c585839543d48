heat_template_version: 2018-08-31

description: A server from a stock cloud image, configured through heat-agent.

parameters:
  agent_boot:
    type: string
    description: The id of the software config that installs heat-agent. Changing it replaces the server.
  image: {type: string}
  flavor: {type: string}
  network: {type: string}

resources:
  server:
    type: OS::Nova::Server
    properties:
      image: {get_param: image}
      flavor: {get_param: flavor}
      networks: [{network: {get_param: network}}]
      # This format adds the boot metadata, from which the agent learns where to poll.
      user_data_format: SOFTWARE_CONFIG
      user_data: {get_param: agent_boot}
      software_config_transport: POLL_TEMP_URL

  greeting:
    type: OS::Heat::SoftwareConfig
    properties:
      group: script
      inputs: [{name: who}]
      outputs: [{name: text}]
      config: |
        #!/bin/sh
        printf 'Hello, %s, from %s' "$who" "$(hostname)" > "$heat_outputs_path.text"

  greet:
    type: OS::Heat::SoftwareDeployment
    properties:
      server: {get_resource: server}
      config: {get_resource: greeting}
      input_values: {who: world}
      # The default, CFN_SIGNAL, stops working 15 minutes after the deployment is made.
      signal_transport: HEAT_SIGNAL

outputs:
  server_id: {value: {get_resource: server}}
  greeting: {value: {get_attr: [greet, text]}}
