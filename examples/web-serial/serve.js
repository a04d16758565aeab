// Serves the page on a free port.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";

const files = new Map([
  ["/", ["index.html", "text/html"]],
  ["/app.js", ["app.js", "text/javascript"]],
]);

const server = createServer((request, response) => {
  const [name, type] = files.get(request.url) ?? [];
  if (!name) return response.writeHead(404).end();
  response.writeHead(200, { "Content-Type": type }).end(readFileSync(new URL(`public/${name}`, import.meta.url)));
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
