# Alice talks to Bob through Hill, out of earshot of a busy shop. A repeater that covers the town carries the shop's
# chatter into the valley.
name: valley
duration: 3m
nodes:
  - {name: Alice, role: companion, lat: 56.00, lon: -3.15, channels: ["#valley"]}
  - {name: Hill, role: repeater, lat: 56.00, lon: -3.00}
  - {name: Bob, role: companion, lat: 56.00, lon: -2.85, channels: ["#valley"]}
  - {name: Shop, role: companion, lat: 56.26, lon: -3.00, channels: ["#town"]}
traffic:
  - {at: 5s, every: 7s, from: Alice, channel: "#valley", text: how are you}
  - {at: 1s, every: 3s, from: Shop, channel: "#town", text: "bread, milk, eggs, cheese, apples, pears and plums"}
