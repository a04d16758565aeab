import { render } from "preact";
import { route, watchAddress } from "./address";
import { Bench } from "./bench";
import { guardClicks } from "./clicks";
import { Library } from "./library";
import { Planner } from "./plan/planner";
import { link } from "./poll";
import { Recordings } from "./recordings";
import { Shell } from "./shell";
import { takePass } from "./signin";
import { Start } from "./start";
import { status, watchDaemon, watchRoute } from "./state";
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
  const [view, id] = route.value.split("/");
  if (view === "session" && id) return <Bench key={id} id={id} />;
  if (view === "plan") {
    return (
      <Shell>
        <Planner key={id} session={id} />
      </Shell>
    );
  }
  return <Shell>{view === "firmware" ? <Library /> : view === "recordings" ? <Recordings /> : <Start />}</Shell>;
}

takePass();
guardClicks();
watchAddress();
watchRoute();
watchDaemon();
render(<Page />, document.body.appendChild(document.createElement("div")));
