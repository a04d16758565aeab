format: 1
connect:
  serial: [{click: button, name: by serial}]
  ble: [{click: button, name: by bluetooth}]
channel: []
nodes: [{click: text, name: Contacts}]
send:
  - {fill: textbox, name: Message, with: "{text}"}
  - {press: Enter}
rename:
  - {fill: textbox, name: Radio's name, with: "{text}"}
  - {click: button, name: Save}
dismiss: [{click: button, name: Remind me later}]
