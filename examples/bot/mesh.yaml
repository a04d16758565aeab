# The bot's radio, Alice, reaches Bob through two repeaters.
name: bot
# The bot is ready once it asks for messages. Without this line, the bench waits until it does nothing new.
ready: {frame: sync_next_message}
nodes:
  - {name: Alice, role: companion}
  - {name: East Hill, role: repeater}
  - {name: West Hill, role: repeater}
  - {name: Bob, role: companion}
links:
  - {from: Alice, to: East Hill, snr_db: 8}
  - {from: East Hill, to: West Hill, snr_db: 4}
  - {from: West Hill, to: Bob, snr_db: 6}
