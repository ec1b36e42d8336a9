nfd: { enabled: false, deployNodeFeatureRules: false }
sriovNetworkOperator: { enabled: false }
maintenanceOperator: { enabled: false }
operator: { admissionController: { enabled: false } }
