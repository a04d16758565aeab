name: released-meshtastic
protocol: meshtastic
nodes:
  - {name: Alice, role: companion, channels: [{name: "#ops"}], commands: [set lora.hop_limit 6]}
  - {name: Hill, role: repeater}
  - {name: Bob, role: companion}
