heat_template_version: 2018-08-31

description: Stands in for OS::Nova::Server, as the lab has no Nova. The test boots the machine from the outputs.

parameters:
  image: {type: string}
  flavor: {type: string}
  networks: {type: comma_delimited_list}
  user_data: {type: string}
  user_data_format: {type: string}
  software_config_transport: {type: string}

resources:
  server:
    type: OS::Heat::DeployedServer
    properties:
      software_config_transport: {get_param: software_config_transport}

outputs:
  OS::stack_id: {value: {get_resource: server}}
  user_data: {value: {get_param: user_data}}
  user_data_format: {value: {get_param: user_data_format}}
  os_collect_config: {value: {get_attr: [server, os_collect_config]}}
  # Heat wants a stand-in to have every attribute.
  name: {value: unused}
  addresses: {value: unused}
  networks: {value: unused}
  first_address: {value: unused}
  instance_name: {value: unused}
  accessIPv4: {value: unused}
  accessIPv6: {value: unused}
  console_urls: {value: unused}
  tags: {value: unused}
