name: released-meshcore
firmware: builtin
nodes:
  - {name: Alice, role: companion, scope: sco, channels: [{name: "#ops"}], tx_power_dbm: 14}
  - {name: Hill, role: repeater, regions: [sco, fif], admin_password: secret, commands: [set txdelay 1]}
  - {name: Hall, role: room, guest_password: hello, regions: [sco]}
  - {name: Probe, role: sensor}
