nfd: { enabled: false }
sriovNetworkOperator: { enabled: false }
maintenanceOperator: { enabled: false }
operator: { admissionController: { enabled: false } }
