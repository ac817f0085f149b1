import { Fragment, type ReactNode } from 'react';

export type Fact = [name: string, value: ReactNode];

/** Names and values under a heading. A fact without a value is left out, and so is a heading without facts. */
export function Facts({ title, facts, code }: { title: string; facts: Fact[]; code?: boolean }): ReactNode {
  const known = facts.filter(([, value]) => value !== undefined && value !== false);
  if (known.length === 0) return null;
  return (
    <section>
      <h3 className="caption mb-1.5">{title}</h3>
      <dl
        className={`grid grid-cols-[min(11rem,32%)_minmax(0,1fr)] gap-x-4 gap-y-1 text-xs wrap-anywhere ${code ? 'font-mono' : ''}`}
      >
        {known.map(([name, value], index) => (
          <Fragment key={index}>
            <dt className="text-faint">{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
      </dl>
    </section>
  );
}
