heat_template_version: 2018-08-31

parameters:
  workers:
    type: number
    default: 1
  database_password:
    type: string
    hidden: true

resources:
  pool:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: workers}
      resource_def:
        type: Shop::Worker
        properties:
          name: worker-%index%

outputs:
  workers:
    value: {get_attr: [pool, summary]}
