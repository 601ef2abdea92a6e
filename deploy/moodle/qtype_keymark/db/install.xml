<?xml version="1.0" encoding="UTF-8" ?>
<XMLDB PATH="question/type/keymark/db" VERSION="20270102" COMMENT="Keymark questions"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:noNamespaceSchemaLocation="../../../../lib/xmldb/xmldb.xsd"
>
  <TABLES>
    <TABLE NAME="qtype_keymark_options" COMMENT="A question's key points. Its model answers are in question_answers.">
      <FIELDS>
        <FIELD NAME="id" TYPE="int" LENGTH="10" NOTNULL="true" SEQUENCE="true"/>
        <FIELD NAME="questionid" TYPE="int" LENGTH="10" NOTNULL="true" SEQUENCE="false"/>
        <FIELD NAME="keypoints" TYPE="text" NOTNULL="true" SEQUENCE="false" COMMENT="JSON: key points with their rules, as the API takes them"/>
        <FIELD NAME="pointgroups" TYPE="text" NOTNULL="false" SEQUENCE="false" COMMENT="JSON: the numbered groups, and how many of each are needed"/>
        <FIELD NAME="needed" TYPE="int" LENGTH="4" NOTNULL="true" DEFAULT="0" SEQUENCE="false" COMMENT="Key points in no group that earn full marks; 0 for all"/>
        <FIELD NAME="inorder" TYPE="int" LENGTH="1" NOTNULL="true" DEFAULT="0" SEQUENCE="false"/>
        <FIELD NAME="allornothing" TYPE="int" LENGTH="1" NOTNULL="true" DEFAULT="0" SEQUENCE="false"/>
        <FIELD NAME="reading" TYPE="text" NOTNULL="false" SEQUENCE="false" COMMENT="JSON: with no key points, the rubric read from each model answer"/>
        <FIELD NAME="holdunsure" TYPE="int" LENGTH="1" NOTNULL="true" DEFAULT="0" SEQUENCE="false"/>
        <FIELD NAME="language" TYPE="char" LENGTH="10" NOTNULL="false" SEQUENCE="false" COMMENT="ISO 639 code; null for Keymark to work it out from the text"/>
      </FIELDS>
      <KEYS>
        <KEY NAME="primary" TYPE="primary" FIELDS="id"/>
        <KEY NAME="questionid" TYPE="foreign-unique" FIELDS="questionid" REFTABLE="question" REFFIELDS="id"/>
      </KEYS>
    </TABLE>
  </TABLES>
</XMLDB>
