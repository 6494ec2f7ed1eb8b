import { isSupplied, stringOf } from '../../blueprint/rendered.ts';
import type { Renderer } from '../../blueprint/renderer.ts';
import { asText } from '../../json-text.ts';
import { Refusal } from '../../problem.ts';
import { prepareCluster, prepareClusterEnv } from '../cluster/spec.ts';
import { prepareAutoTag } from '../sdk/auto-tag.ts';
import { writeScript } from '../sdk/bash/script.ts';
import type { Phase, Prepared } from '../sdk/kind.ts';
import { prepareScript } from '../sdk/script-spec.ts';
import { prepareArguments } from './arguments.ts';
import type { HelmJob, Install, PublishedChart } from './job.ts';
import { checkReleaseName } from './release-name.ts';
import { type ChartSpec, gitSourceOf, type HelmSpec, isPublished } from './spec.ts';
import { valuesOf } from './values.ts';

const ADDRESS = /^(oci|https?):\/\/[^\s/@]+(\/\S*)?$/i;

export function prepare(spec: HelmSpec, phase: Phase, render: Renderer): Prepared<HelmJob> {
  const inputs = render.inputs(spec.inputs);
  const template = spec['command-arguments'] ?? '';
  const job: HelmJob = {
    cluster: prepareCluster(spec, render),
    env: prepareClusterEnv(spec['env-vars'], render),
    args: prepareArguments(render.words(template)),
  };
  if ((job.env.HELM_DRIVER ?? 'secret') !== 'secret') {
    const message = 'Grainyard reads releases from Secrets, so a grain cannot set HELM_DRIVER.';
    throw new Refusal('invalid', { code: 'invalid_env_var', message, hint: 'Remove it.', path: 'env-vars' });
  }
  if (phase === 'destroy') return { job, inputs };

  const release = render.text(spec.release ?? '').trim();
  const install: Install = {
    chart: isPublished(spec.source)
      ? preparePublished(spec.source, render)
      : { source: render.source(gitSourceOf(spec.source)) },
    ...(release !== '' && render.knows(spec.release ?? '') && { release: checkReleaseName(release) }),
    values: valuesOf(inputs),
    valuesFiles: (spec['values-files'] ?? []).map(({ source }) => render.source(source)),
    commands: prepareCommands(spec, render),
    scripts: (spec.scripts?.['post-helm-install'] ?? []).map((script) => prepareScript(script, render)),
    autoTag: prepareAutoTag(spec.tags, render),
  };
  return { job: { ...job, install }, inputs };
}

/** As in Torque, each is what follows `helm` in a shell. */
function prepareCommands(spec: HelmSpec, render: Renderer): Install['commands'] {
  const known = render.entries(spec['env-vars'].filter(({ name, value }) => render.knows([name, value])));
  const suppliedEnv = new Map(
    known.filter(({ value }) => isSupplied(value)).map(({ name, value }) => [name, stringOf(value)]),
  );
  return (spec.commands ?? []).flatMap((command, index) => {
    const text = command?.trim().replace(/^helm\s+/, '');
    return text ? writeScript(render.segments(`helm ${text}`), suppliedEnv, `commands.${String(index)}`) : [];
  });
}

function preparePublished(chart: ChartSpec, render: Renderer): PublishedChart {
  function read(key: 'store' | 'path'): string {
    const { data, fromMember } = render.value(chart[key] ?? '');
    if (!fromMember) return asText(data).trim();
    throw new Refusal('invalid', {
      code: 'unsafe_source',
      message: `The source's "${key}" holds text from a Space Member, which may not choose the chart.`,
      hint: 'The author of the blueprint can permit a value by listing it in the input\'s "allowed-values".',
      path: 'source',
    });
  }
  const [store, path] = [read('store'), read('path')];
  const version = render.text(chart['chart-version'] ?? '').trim();
  const isSound =
    store === ''
      ? ADDRESS.test(path)
      : (ADDRESS.test(store) || /^artifactory\/./i.test(store)) && /^\w[\w.+/-]*$/.test(path);
  if (isSound || !render.knows([chart.store ?? '', chart.path ?? '']))
    return { ...(store !== '' && { store }), path, ...(version !== '' && { version }) };
  throw new Refusal('invalid', {
    code: 'invalid_chart_source',
    message: 'The source does not name a published chart, or has a login in its address.',
    hint: 'Write "path: oci://HOST/NAME", or "store: https://HOST" with the chart\'s name as "path". A login goes in a generic credential.',
    path: 'source',
  });
}
