// Controls keep their places, but a list closes up and a dialog goes away. So the second click of a pair may find
// another control under the pointer, which no one has aimed at.

const pairMs = 700;
const stillPixels = 3;

/** Has such a click do nothing. */
export function guardClicks(): void {
  let first: { control: Element; click: MouseEvent } | undefined;
  const guard = (click: MouseEvent) => {
    const control = (click.target as Element).closest("button, a");
    if (click.detail === 0) return; // it came from the keyboard
    if (first && control !== first.control && isPair(first.click, click)) {
      click.preventDefault();
      click.stopPropagation();
    } else {
      first = control ? { control, click } : undefined;
    }
  };
  addEventListener("click", guard, { capture: true });
}

function isPair(first: MouseEvent, second: MouseEvent): boolean {
  const moved = Math.hypot(second.clientX - first.clientX, second.clientY - first.clientY);
  const isSoon = second.detail > 1 || second.timeStamp - first.timeStamp < pairMs;
  return isSoon && moved <= stillPixels;
}
