"""What is known about words: stems, synonyms, paraphrases and senses. The resources are the user's."""
