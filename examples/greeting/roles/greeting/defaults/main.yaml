greeting_word: Hello
greeting_guest: stranger
