import { render } from "preact";
import { Bench } from "./bench";
import { Library } from "./library";
import { link } from "./poll";
import { Recordings } from "./recordings";
import { Shell } from "./shell";
import { takePass } from "./signin";
import { Start } from "./start";
import { followed, route, status, watchDaemon, watchRoute } from "./state";
import { Empty } from "./ui";

function Page() {
  if (link.value === "signed-out") {
    return (
      <Shell>
        <Empty title="This page is signed out">
          The daemon has restarted since, or has another token. Run <code>meshctl ui</code> to open the page signed in.
        </Empty>
      </Shell>
    );
  }
  if (!status.value) return <Shell />;
  const [view, named] = route.value.split("/");
  const id = view === "session" ? named : view ? undefined : followed.value;
  if (id) return <Bench key={id} id={id} />;
  return <Shell>{view === "firmware" ? <Library /> : view === "recordings" ? <Recordings /> : <Start />}</Shell>;
}

takePass();
watchRoute();
watchDaemon();
render(<Page />, document.body.appendChild(document.createElement("div")));
