# The steps for liamcottle/meshcore-web: meshctl e2e --web URL --steps meshcore-web.yaml
format: 1
protocol: meshcore
connect:
  serial: [{click: button, name: Connect via Serial}]
  ble: [{click: button, name: Connect via Bluetooth}]
channel:
  - {open: "#/"}
  - {click: text, name: Channels}
  - {click: text, name: Public}
direct:
  - {open: "#/"}
  - {click: text, name: Contacts}
  - {click: text, name: "{to}"}
nodes:
  - {open: "#/"}
  - {click: text, name: Contacts}
send:
  - {fill: textbox, name: Send a message, with: "{text}"}
  - {click: button, name: Send}
rename:
  - {open: "#/settings"}
  - {wait: text, name: Firmware Build Date}
  - {fill: textbox, name: Anonymous, with: "{text}"}
  - {click: button, name: Save}
