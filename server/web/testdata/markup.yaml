# Three nodes in a row whose names are markup. The ends hear only the middle.
name: <b>markup
seed: 18446744073709551557
air: {excess_loss_db: 30}
nodes:
  - {name: <img src=x>, role: companion, lat: 56, lon: -3.1}
  - {name: <i>Hill</i>, role: repeater, lat: 56, lon: -3, height_m: 80}
  - {name: Bob &amp; co, role: companion, lat: 56, lon: -2.9}
assertions:
  - message: {to: Bob &amp; co, text: first}
  - message: {to: Bob &amp; co, text: second}
