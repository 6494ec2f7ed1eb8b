import type { GrainDefinition } from '../../blueprint/model.ts';
import type { Renderer } from '../../blueprint/renderer.ts';
import { asText } from '../../json-text.ts';
import type { Json } from '../../json.ts';
import { createMasker } from '../../masking/masker.ts';
import { maskProblem } from '../../masking/problems.ts';
import { problemOf, Refusal } from '../../problem.ts';
import type { Placement } from '../../protocol/pods.ts';

/** What is wrong with an `agent` key fails a run only on Kubernetes, because no other agent reads the key. */
export function renderPlacement(
  { image, placement }: GrainDefinition,
  render: Renderer,
): Placement | undefined {
  if (image === undefined && placement === undefined) return undefined;
  const own = { image: asText(renderKey('image', image ?? '', render)).trim() || undefined };
  try {
    const keys = Object.entries(placement ?? {}).map(
      ([key, node]) => [key, renderKey(key, node, render)] as const,
    );
    return { ...own, keys: Object.fromEntries(keys.filter(([, value]) => value !== '')) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { ...own, keys: {}, refusal: maskProblem(createMasker(render.secrets()), problemOf(error)) };
  }
}

function renderKey(key: string, node: Json, render: Renderer): Json {
  const { data, sensitive, fromMember } = render.value(node);
  if (sensitive) {
    throw new Refusal('invalid', {
      code: 'unsafe_placement',
      message: `"${key}" holds a sensitive value, which all who can list the cluster's pods would see.`,
    });
  }
  if (!fromMember || data === '') return data;
  throw new Refusal('invalid', {
    code: 'unsafe_placement',
    message: `"${key}" holds text from a Space Member, which may not choose how a run's pod is made.`,
    hint: 'The author of the blueprint can permit a value by listing it in the input\'s "allowed-values".',
  });
}
