// Prints the median time of a unary call, in milliseconds.
import { Workbench } from "../../../clients/typescript/dist/index.js";

const node = (await Workbench.attach()).node(process.argv[2]);
const took = [];
for (let i = 0; i < 500; i++) {
  const began = performance.now();
  await node.state();
  took.push(performance.now() - began);
}
console.log(took.sort((a, b) => a - b)[took.length / 2]);
