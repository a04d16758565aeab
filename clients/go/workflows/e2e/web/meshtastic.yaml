# Meshtastic's web client, in English.
format: 1
protocol: meshtastic
connect:
  serial:
    - {click: button, name: Add connection}
    - {click: tab, name: Serial}
    - {fill: textbox, name: Name, with: meshbench}
    - {click: button, name: Select port}
    - {click: button, name: Save connection}
  ble:
    - {click: button, name: Add connection}
    - {click: tab, name: Bluetooth}
    - {fill: textbox, name: Name, with: meshbench}
    - {click: button, name: Select device}
    - {click: button, name: Save connection}
  http:
    - {click: button, name: Add connection}
    - {click: tab, name: HTTP}
    - {fill: textbox, name: Name, with: meshbench}
    - {fill: textbox, name: URL or IP, with: "{host}"}
    - {click: button, name: Test connection}
    - {click: button, name: Save connection}
channel:
  - {click: button, name: Messages}
  - {click: button, name: Primary}
direct:
  - {click: button, name: Messages}
  - {click: button, name: "{to}"}
nodes:
  - {click: button, name: Nodes (}
send:
  - {fill: textbox, name: message, with: "{text}"}
  - {press: Enter}
rename:
  - {click: button, name: Settings}
  - {click: button, name: Device Config}
  - {click: tab, name: User}
  - {fill: textbox, name: Long Name, with: "{text}"}
  - {click: button, name: Action save}
dismiss:
  - {click: button, name: Never remind me}
