# Made up: a ring of repeaters with chords, so that some hear each other and some are hidden.
name: dozen
radio: {freq_mhz: 869.618, bandwidth_khz: 62.5, spreading_factor: 7, coding_rate: 5}
nodes:
  - {name: North, role: companion}
  - {name: East, role: companion}
  - {name: South, role: companion}
  - {name: West, role: companion}
  - {name: R1, role: repeater}
  - {name: R2, role: repeater}
  - {name: R3, role: repeater}
  - {name: R4, role: repeater}
  - {name: R5, role: repeater}
  - {name: R6, role: repeater}
  - {name: R7, role: repeater}
  - {name: R8, role: repeater}
links:
  - {from: R1, to: R2, snr_db: 8}
  - {from: R2, to: R3, snr_db: 3}
  - {from: R3, to: R4, snr_db: 10}
  - {from: R4, to: R5, snr_db: 5}
  - {from: R5, to: R6, snr_db: 9}
  - {from: R6, to: R7, snr_db: 2}
  - {from: R7, to: R8, snr_db: 11}
  - {from: R8, to: R1, snr_db: 4}
  - {from: R1, to: R3, snr_db: 0}
  - {from: R5, to: R7, snr_db: -1}
  - {from: R2, to: R6, snr_db: 1}
  - {from: North, to: R1, snr_db: 9}
  - {from: North, to: R2, snr_db: 5}
  - {from: East, to: R3, snr_db: 9}
  - {from: East, to: R4, snr_db: 5}
  - {from: South, to: R5, snr_db: 9}
  - {from: South, to: R6, snr_db: 5}
  - {from: West, to: R7, snr_db: 9}
  - {from: West, to: R8, snr_db: 5}
