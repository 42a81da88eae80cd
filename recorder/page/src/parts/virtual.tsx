// A long list of which only the rows in sight are in the document.

import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from "@tanstack/virtual-core";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useReducer, useRef, useState } from "preact/hooks";

type Props = {
  label: string;
  count: number;
  /** Of a row that does not wrap. */
  height: number;
  /** The row to keep in sight. */
  reveal?: number;
  row: (index: number) => ComponentChildren;
};

export function Virtual({ label, count, height, reveal, row }: Props) {
  const frame = useRef<HTMLElement>(null);
  const [, redraw] = useReducer((times: number, _: unknown) => times + 1, 0);
  const options = {
    count,
    overscan: 20,
    getScrollElement: () => frame.current,
    estimateSize: () => height,
    onChange: redraw,
    useAnimationFrameWithResizeObserver: true,
    scrollToFn: elementScroll,
    observeElementOffset,
    observeElementRect,
  };
  const [list] = useState(() => new Virtualizer<HTMLElement, HTMLDivElement>(options));
  list.setOptions(options);

  useLayoutEffect(() => list._didMount(), []);
  useLayoutEffect(() => list._willUpdate());
  useEffect(() => {
    if (reveal !== undefined && reveal >= 0) list.scrollToIndex(reveal);
  }, [reveal]);

  const items = list.getVirtualItems();
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard has to be able to scroll it.
    <section class="virtual" ref={frame} aria-label={label} tabIndex={0}>
      <div style={{ height: `${list.getTotalSize()}px` }}>
        <div style={{ transform: `translateY(${items[0]?.start ?? 0}px)` }}>
          {items.map(({ index }) => (
            <div key={index} data-index={index} ref={list.measureElement}>
              {row(index)}
            </div>
          ))}
        </div>
      </div>
    </section>
  );
}
