import { Cursor } from './cursor.ts';
import { MARK, refuse } from './place.ts';
import { readExpanding, readWord } from './words.ts';

/** Reads the delimiter after `<<`. */
export function awaitDocument(cursor: Cursor, stripsTabs: boolean): void {
  const start = cursor.index;
  const delimiter = readWord(cursor);
  refuse(delimiter.places, "in a here-document's delimiter");
  const isQuoted = /['"\\]/.test(cursor.text.slice(start, cursor.index));
  cursor.awaited.push({ delimiter, isQuoted, stripsTabs });
}

/** Reads the bodies of the here-documents of the line that just ended. */
export function readDocuments(cursor: Cursor): void {
  for (const { delimiter, isQuoted, stripsTabs } of cursor.awaited.splice(0)) {
    const start = cursor.index;
    let end = start;
    let text = '';
    while (!cursor.isDone) {
      const written = cursor.take(/[^\n]*/y) ?? '';
      const line = stripsTabs ? written.replace(/^\t+/, '') : written;
      if (line === delimiter.text) break;
      cursor.take('\n');
      text += `${line}\n`;
      end = cursor.index;
    }
    const body = new Cursor(cursor.text.slice(start, end), cursor.survey, (index) =>
      cursor.offsetOf(start + index),
    );
    if (!isQuoted) {
      body.nest(() => {
        readExpanding(body, '');
      });
    } else if (text.includes(MARK)) {
      while (!body.isDone) body.step('literal');
      const span = { start: cursor.offsetOf(start), end: cursor.offsetOf(cursor.index) };
      cursor.survey.documents.push({ delimiter, body: span, text });
    }
    cursor.take('\n');
  }
}
