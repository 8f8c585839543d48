heat_template_version: 2018-08-31

parameters:
  name:
    type: string
  memory:
    type: string
    default: 1G

outputs:
  summary:
    value:
      name: {get_param: name}
      memory: {get_param: memory}
      motd: {get_file: motd.txt}
